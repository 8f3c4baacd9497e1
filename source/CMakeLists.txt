add_library(bf_source STATIC
  add_files.c checkout.c clone.c draft.c extract.c flatten.c git.c lenders.c lfs.c objects.c
  overlay.c pack.c pair.c path.c rules.c settings.c snapshot.c tree.c working_trees.c
  worktree.c)
target_link_libraries(bf_source PUBLIC bf_system PkgConfig::GIT2)

add_library(bf_mirror STATIC
  connection.c fetch.c host_keys.c http.c lfs_client.c mirror.c survey.c url.c)
target_link_libraries(bf_mirror PUBLIC bf_source PkgConfig::CURL)
