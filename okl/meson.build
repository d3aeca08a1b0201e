compiler_sources = files(
  'base/arena.c',
  'base/map.c',
  'base/text.c',
  'tree/build.c',
)
