set(project test_acceptance.c test_bisect.c test_edits.c test_evidence.c test_gate.c test_history.c
  test_triage.c)
bf_sources(tests test_*.c ${project})
bf_add_test(core SOURCES simulation.c ${tests} LIBRARIES bf_replay)
bf_add_test(project SOURCES project.c ${project})
