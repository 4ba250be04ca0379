add_library(segsum_xpu STATIC copy.c device.c fiber.c launch.c ledger.c memory.c model.c vector.c)
add_library(segsum::xpu ALIAS segsum_xpu)
target_link_libraries(segsum_xpu PUBLIC segsum::sdk)
