"""Every `type` of system, and its settings class. Each is imported only when a config names it."""

SYSTEMS = {
    "gmm": "scorenorm.systems.gmm.spec:GmmSystem",
    "gmm_map": "scorenorm.systems.gmm.spec:GmmMapSystem",
    "hmm": "scorenorm.systems.hmm.spec:HmmSystem",
    "embeddings": "scorenorm.systems.embeddings.spec:EmbeddingsSystem",
    "scores": "scorenorm.systems.imported.spec:ImportedSystem",
}
