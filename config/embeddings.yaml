# Your own embeddings on a trial list. Set the paths, which are relative to the working folder.
experiments:
  mine:
    task: verification
    trials: data/trials # `model test target|nontarget`, `1|0 model test`, or another order
    speakers: data/utt2spk # optional, but intervals and folds need it to be sound
    # enrolment: data/enroll.map   # where a model is the mean of several utterances
    systems:
      cosine:
        type: embeddings
        vectors: data/xvector.scp # .ark, .scp, .npz or .npy
        cohort: data/cohort.scp # other speakers' vectors
        # cohort_speakers: data/cohort_utt2spk   # average the cohort by speaker
        # mean: data/mean_vec.npy                # subtracted first, as in WeSpeaker's recipes
    methods: [none, znorm, tnorm, snorm, ztnorm, tznorm, cn, ucn, asnorm1, asnorm2]
    cohort_sizes: log # or a list, such as [100, 300]
    objective: eer # or min_dcf, or miss_at_fa
