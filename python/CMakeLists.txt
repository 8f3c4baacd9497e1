# Where the runner puts it on a job's PYTHONPATH.
bf_sources(modules benchfarm/*.py)
foreach(file ${modules} benchfarm/py.typed)
  configure_file(${file} ${PROJECT_BINARY_DIR}/python/${file} COPYONLY)
endforeach()
