"""Every `type` of system, and its settings class. Each is imported only when a config names it."""

SYSTEMS = {
    "gmm": "scorenorm.systems.gmm.spec:GmmSystem",
    "gmm_map": "scorenorm.systems.gmm.spec:GmmMapSystem",
    "hmm": "scorenorm.systems.hmm.spec:HmmSystem",
    "embeddings": "scorenorm.systems.embeddings.spec:EmbeddingsSystem",
    "neural": "scorenorm.systems.neural.spec:NeuralSystem",
    "scores": "scorenorm.systems.imported.spec:ImportedSystem",
    "fusion": "scorenorm.systems.fusion.spec:FusionSystem",
}

# The types that can go into a bundle, and why the others cannot.
SCORERS = {
    "gmm": "scorenorm.systems.gmm.scorer:GmmScorer",
    "gmm_map": "scorenorm.systems.gmm.scorer:GmmScorer",
    "hmm": "scorenorm.systems.hmm.scorer:HmmScorer",
    "embeddings": "scorenorm.systems.embeddings.scorer:VectorScorer",
    "neural": "scorenorm.systems.neural.scorer:NeuralScorer",
}
UNBUNDLED = {
    "scores": "its scores came from another toolkit, so it has no model to score a new call with.",
}
