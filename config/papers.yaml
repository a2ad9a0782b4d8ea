# Both papers on their own corpora, which the LDC licenses. Set the three paths, delete what you
# do not own, and try `scorenorm check` before the run.
corpora:
  hub4: {format: hub4, path: data/hub4} # add `audio:` if the shows are in another folder
  yoho: {format: yoho, path: data/yoho}
  timit: {format: timit, path: data/timit}

experiments:
  # Sivakumaran et al., with a world of 500 other speakers of the same broadcasts.
  broadcast:
    task: open_set
    corpus: hub4
    world: hub4
    protocol:
      enrolled: 68
      unknown: 57
      enrol_seconds: 90
      test_seconds: 90
      segment_seconds: 10
      world_speakers: 500
      world_hours: 4
    systems:
      gmm: {type: gmm, features: lpcc, components: 32, world_components: 2048}
    methods: [none, wmn, cn, ucn, tnorm]
    cohort_sizes: all

  # Toledano et al., Table 1 and Figure 1: the whole grid, 318 variants. Shorten the lists for a
  # first run, or use a cluster.
  adaptation:
    task: prompted
    corpus: yoho
    world: timit
    protocol: {enrol_utterances: [6, 24, 96]}
    systems:
      mllr:
        type: hmm
        adaptation: mllr
        gaussians: [5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80]
        regression_classes: [1, 2, 4, 8, 16, 32]
      bw: {type: hmm, adaptation: baum_welch, gaussians: [1, 2, 3, 4, 5], iterations: [1, 4]}
    methods: [none]

  # Table 2 and Figures 2, 4 and 5. The paper takes the best MLLR setting of the grid above
  # without naming it: put yours here.
  tnorm_20:
    task: prompted
    corpus: yoho
    world: timit
    protocol: {enrol_utterances: 6, cohort_speakers: 20}
    systems:
      mllr: &mllr {type: hmm, adaptation: mllr, gaussians: 20, regression_classes: 2}
    methods: [none, none_all_frames, none_phone, none_state, tnorm, tnorm_phone, tnorm_state]
    cohort_sizes: [20]

  # Figure 3: four models for each cohort speaker.
  tnorm_80:
    task: prompted
    corpus: yoho
    world: timit
    protocol: {enrol_utterances: 6, cohort_speakers: 20, cohort_models: 4}
    systems:
      mllr: *mllr
    methods: [none, tnorm]
    cohort_sizes: [80]
