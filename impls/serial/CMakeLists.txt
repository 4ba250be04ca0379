segsum_add_plugin(serial FOLDER ${SEGSUM_PLUGIN_FOLDER} SOURCES plugin.c
  TEMPLATES ragged_tmpl.c sorted_tmpl.c unsorted_tmpl.c axis_tmpl.c)
