# The offline demo: both papers' experiments, scaled down, on speech that the workflow synthesises.
# Its figures show that everything works. They say nothing about real speech.
#
# For real speech, replace a corpus by a line such as
#   news: {format: librispeech, path: /data/LibriSpeech, subsets: [dev-clean]}
# and run `scorenorm check` on this file to see whether the protocol can be filled.

results: results
seed: 0 # fixes the voices and every draw of speakers

corpora:
  # Like Broadcast News: each speaker is in four shows, clean, by telephone or in noise.
  news: {format: synthetic, layout: stm, speakers: 60, sessions: 4, seconds: 30}
  archive: {format: synthetic, layout: stm, speakers: 100, sessions: 1, seconds: 30}
  # Like YOHO: combination-lock prompts such as 62-31-53.
  locks:
    format: synthetic
    layout: yoho
    speakers: 52
    enrol_sessions: 1
    enrol_utterances: 24
    test_sessions: 4
    test_utterances: 2
  # Like TIMIT: sentences with phone labels.
  sentences: {format: synthetic, layout: timit, speakers: 50, sentences: 6}

experiments:
  # Sivakumaran et al.: is this one of the enrolled speakers, and if so, which?
  broadcast:
    task: open_set
    corpus: news
    world: archive # other speakers, for the world model and the impostors
    protocol:
      enrolled: 32
      unknown: 28
      enrol_seconds: 30 # from one show
      test_seconds: 75 # from the others
      segment_seconds: 5
      cohort_speakers: 40 # world speakers set aside as impostors for znorm and hnorm
    systems:
      gmm: {type: gmm, features: lpcc, components: 32, world_components: 128}
      map: {type: gmm_map, features: lpcc, world_components: 128}
    # `fused` combines the others by logistic regression.
    methods: [none, wmn, cn, ucn, tnorm, znorm, hnorm, fused]
    cohort_sizes: all # or `log`, or a list

  # Toledano et al.: did the claimed speaker say this prompt?
  prompts:
    task: prompted
    corpus: locks
    world: sentences # trains the speaker-independent phone models
    protocol:
      enrol_utterances: [6, 24] # a list sweeps a protocol's or a system's setting
      cohort_speakers: 20
    systems:
      mllr: {type: hmm, adaptation: mllr, gaussians: 2, regression_classes: 1}
      bw: {type: hmm, adaptation: baum_welch, gaussians: 1, iterations: 1}
    methods: [none, none_all_frames, none_phone, none_state, tnorm, tnorm_phone, tnorm_state, fused]
    cohort_sizes: [5, 10, 20]
