/* How an emulated plugin differs from the real one, as its host sees it. */
#ifndef SEGSUM_EMULATOR_TWIN_H
#define SEGSUM_EMULATOR_TWIN_H

#include <segsum/plugin.h>

namespace segsum::emulator {

/* Renames the plugin, takes its clock away and limits its claims to what can be emulated. */
void make_twin(segsum_plugin &table);

/* Starts afresh, with the options `order` and `seed`. */
segsum_status start(const segsum_open_request &request, char *message);

void describe(segsum_device_info &info);

} // namespace segsum::emulator

#endif
