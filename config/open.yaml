# Both papers on free corpora. The first run downloads 8.6 GB into the results folder:
# LibriSpeech's dev and test sets (1.3 GB), train-clean-100 (6.4 GB), train-clean-5 (0.3 GB),
# speechocean762 (0.5 GB) and AN4.
#
# If you have a corpus already, replace `download: true` with `path: /your/LibriSpeech`.
# To download from elsewhere, add `mirror: https://...`, which stands in for the usual site.
corpora:
  readers:
    format: librispeech
    download: true
    subsets: [dev-clean, dev-other, test-clean, test-other]
  background:
    format: librispeech
    download: true
    subsets: [train-clean-100]
    files_per_speaker: 5 # about 4 hours, as the open-set paper's world has
  phones:
    format: librispeech
    download: true
    subsets: [train-clean-5]
  an4:
    format: an4
    download: true
  ocean:
    format: speechocean762
    download: true

experiments:
  # The open-set paper, with read speech in place of Broadcast News.
  readers:
    task: open_set
    corpus: readers
    world: background
    protocol:
      enrolled: 68
      unknown: 57
      enrol_seconds: 90
      test_seconds: 90
      segment_seconds: 10
      cohort_speakers: 50
    systems:
      gmm: {type: gmm, features: lpcc, components: 32, world_components: 2048}
      map: {type: gmm_map, features: lpcc, world_components: 2048}
    methods: [none, wmn, cn, ucn, tnorm, znorm, snorm, asnorm1, fused]
    cohort_sizes: all

  # The text-prompted paper, with AN4's letters and numbers in place of YOHO.
  numbers:
    task: prompted
    corpus: an4
    world: phones
    protocol: {enrol_utterances: 6, cohort_speakers: 20, same_session: true}
    systems:
      mllr: {type: hmm, adaptation: mllr, gaussians: 8, regression_classes: 1}
      mllr_map: {type: hmm, adaptation: mllr_map, gaussians: 8}
      bw: {type: hmm, adaptation: baum_welch, gaussians: 1, iterations: 1}
    methods: [none, none_all_frames, none_phone, none_state, tnorm, tnorm_phone, tnorm_state]
    cohort_sizes: [5, 10, 20]

  # The same on read sentences, which do have separate sessions.
  sentences:
    task: prompted
    corpus: readers
    world: phones
    protocol: {enrol_utterances: 6, cohort_speakers: 20}
    systems:
      mllr: {type: hmm, adaptation: mllr, gaussians: 8, regression_classes: 1}
    methods: [none, tnorm, tnorm_phone, tnorm_state]
    cohort_sizes: [20]

  # The same on children and second-language speakers, whom the phone models do not match.
  learners:
    task: prompted
    corpus: ocean
    world: phones
    protocol: {enrol_utterances: 6, cohort_speakers: 20, same_session: true}
    systems:
      mllr: {type: hmm, adaptation: mllr, gaussians: 8, regression_classes: 1}
    methods: [none, none_phone, none_state, tnorm, tnorm_phone, tnorm_state]
    cohort_sizes: [20]
