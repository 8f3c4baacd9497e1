target_sources(bf_core PRIVATE
  acceptance.c alert.c bisect.c directive.c drift.c edits.c evidence.c evidence_render.c findings.c
  gate.c history.c machines.c recovery.c review.c shell_words.c triage.c)
