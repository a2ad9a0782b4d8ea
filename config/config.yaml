# The offline demo, on synthetic speech.
corpora:
  news: {format: synthetic, layout: stm, speakers: 30, sessions: 3, seconds: 20}
  archive: {format: synthetic, layout: stm, speakers: 40, sessions: 1, seconds: 20}
experiments:
  broadcast:
    task: open_set
    corpus: news
    world: archive
    protocol: {enrolled: 16, unknown: 14, enrol_seconds: 15, test_seconds: 30, segment_seconds: 2, cohort_speakers: 16}
    systems:
      gmm: {type: gmm, components: 16, world_components: 64}
    methods: [none, wmn, cn, ucn, tnorm, znorm]
    cohort_sizes: all
