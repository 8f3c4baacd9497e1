add_library(bf_samples STATIC samples.c)
target_link_libraries(bf_samples PUBLIC bf_core)

bf_add_test(read
  SOURCES fixture.c test_diff.c test_direction.c test_formats.c test_json_lines.c test_mixed.c
          test_properties.c test_repeats.c test_series.c test_shared.c test_tables.c test_unread.c
          test_words.c
  LIBRARIES bf_samples)
add_dependencies(test_read benchfarm)
