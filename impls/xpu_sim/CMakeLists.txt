segsum_add_plugin(xpu-sim FOLDER ${SEGSUM_PLUGIN_FOLDER} LIBRARIES segsum::xpu
  SOURCES plugin.c ragged.c sorted.c unsorted.c axis.c bag.c
          merge_path.c carries.c tables.c pieces.c local_pieces.c global_pieces.c
          sort.c indices.c stream.c
  ALL_BUILDS TEMPLATES rows_tmpl.c)
