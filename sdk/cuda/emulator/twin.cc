/* How an emulated plugin differs from the real one, as its host sees it. */
#include "../twin.h"

#include "scheduler.h"

#include <algorithm>
#include <charconv>
#include <segsum/sdk/message.h>
#include <string>
#include <string_view>
#include <vector>

namespace segsum::twin {
namespace {

using emulator::Order, emulator::Schedule;

/* Hundreds of blocks, and still a fraction of a second. */
constexpr int64_t MAX_ELEMENTS = 1 << 20;

constexpr const char *ORDER_NAMES[] = {"forward", "reverse", "random"};

segsum_plugin real;

bool parse_order(std::string_view text, Order &order) {
    const auto *found = std::find(std::begin(ORDER_NAMES), std::end(ORDER_NAMES), text);
    order = static_cast<Order>(found - ORDER_NAMES);
    return found != std::end(ORDER_NAMES);
}

bool parse_seed(std::string_view text, uint32_t &seed) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
    return error == std::errc() && end == text.end();
}

segsum_status take_option(const segsum_option &option, Schedule &schedule, char *message) {
    const std::string_view key = option.key;
    if (key != "order" && key != "seed")
        return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION,
                           "unknown option '%s': the CUDA emulator takes order and seed",
                           option.key);
    if (key == "order" && !parse_order(option.value, schedule.order))
        return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION,
                           "order is '%s': expected forward, reverse or random", option.value);
    if (key == "seed" && !parse_seed(option.value, schedule.seed))
        return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION,
                           "seed is '%s': expected a whole number from 0 to %u", option.value,
                           UINT32_MAX);
    return SEGSUM_OK;
}

segsum_status open(const segsum_open_request *request, void **device, segsum_device_info *info,
                   char *message) {
    Schedule schedule;
    for (size_t i = 0; i < request->option_count; i++)
        if (const segsum_status status =
                take_option(*segsum_option_at(request, i), schedule, message))
            return status;
    emulator::reset(schedule);
    const segsum_status status = open_without_options(real, *request, device, info, message);
    info->driver[0] = '\0';
    snprintf(info->configuration, sizeof info->configuration, "order=%s seed=%u",
             ORDER_NAMES[static_cast<int>(schedule.order)], schedule.seed);
    return status;
}

} // namespace

void adapt(segsum_plugin &table) {
    static const std::string name = std::string(table.name) + "-emulated";
    static std::vector<segsum_claim> claims(table.claims, table.claims + table.claim_count);
    for (segsum_claim &claim : claims)
        if (claim.max_elements == 0 || claim.max_elements > MAX_ELEMENTS)
            claim.max_elements = MAX_ELEMENTS;
    real = table;
    table.name = name.c_str();
    table.claims = claims.data();
    table.clock = SEGSUM_CLOCK_NONE;
    table.open = open;
    take_turns(table);
}

} // namespace segsum::twin
