segsum_add_plugin(xpu-sim FOLDER ${SEGSUM_PLUGIN_FOLDER} LIBRARIES segsum::xpu
  SOURCES plugin.c indices.c stream.c
  TEMPLATES ragged_tmpl.c sorted_tmpl.c unsorted_tmpl.c axis_tmpl.c contiguous_tmpl.c carries_tmpl.c)
