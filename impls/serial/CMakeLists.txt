segsum_add_plugin(serial FOLDER ${SEGSUM_PLUGIN_FOLDER} SOURCES plugin.c ALL_BUILDS
  TEMPLATES ragged_tmpl.c sorted_tmpl.c unsorted_tmpl.c axis_tmpl.c bag_tmpl.c)
