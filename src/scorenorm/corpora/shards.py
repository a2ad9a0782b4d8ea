"""Which feature job reads which file."""

from scorenorm.seeds import derive_seed


def shard_of(path: str, shards: int) -> int:
    """Fixed by the end of the path, so that editing a file or moving the corpus moves no other."""
    return derive_seed(*path.split("/")[-3:]) % shards
