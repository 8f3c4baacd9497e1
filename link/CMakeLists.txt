add_library(bf_link STATIC key.c key_command.c link.c handshake_limit.c)
target_link_libraries(bf_link PUBLIC bf_system PRIVATE PkgConfig::ZMQ)
