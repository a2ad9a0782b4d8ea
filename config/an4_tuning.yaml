# Choose the text-prompted system's settings on one half of AN4's speakers, and report the other.
# The halves share the cohort of 20 and nothing else.
#
# The rule: take the variant and T-norm of `choose` with the lowest EER, averaged over the repeats.
# `held_out` runs that variant beside the paper's MLLR. AN4 has one session a speaker, so all its
# error rates are optimistic.
corpora:
  an4: {format: an4, path: data/an4}
  phones: {format: librispeech, path: data/LibriSpeech, subsets: [train-clean-5]}
experiments:
  choose: &choose
    task: prompted
    corpus: an4
    world: phones
    lexicon: data/an4/etc/an4.dic
    protocol: {enrol_utterances: 6, cohort_speakers: 20, same_session: true, half: 1}
    systems:
      mllr_map:
        type: hmm
        adaptation: mllr_map
        features: {type: mfcc, coefficients: [13, 20, 26]}
        gaussians: [4, 8]
        shrinkage: [300, 1000]
    methods: [none, tnorm, tnorm_phone, tnorm_state]
    cohort_sizes: [20]
    repeats: 3
  held_out:
    <<: *choose
    protocol: {enrol_utterances: 6, cohort_speakers: 20, same_session: true, half: 2}
    systems:
      chosen: # with tnorm_phone
        type: hmm
        adaptation: mllr_map
        features: {type: mfcc, coefficients: 26}
        gaussians: 8
        shrinkage: 300
      mllr: {type: hmm, adaptation: mllr, gaussians: 8}
