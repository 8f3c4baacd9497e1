target_sources(bf_core PRIVATE
  action.c bencher.c cells.c columns.c cutlass.c decode.c direction.c gbench.c gbench_console.c gbench_csv.c
  heading.c hyperfine.c json_documents.c json_lines.c json_scan.c meaning.c name.c number.c
  nvbench.c nvbench_csv.c options.c pairing.c pattern.c plain_csv.c pytest.c pytorch.c reader.c
  readings.c repeats.c results.c series.c table.c triton_table.c unread.c proposal.c)
