import warnings
from scorenorm import Recogniser


def test_it(results, watchlist, show, bundle):
    print((results / "search.csv").read_text())
    print((results / "tables/shows.search.md").read_text())
    print(bundle.grouping.cut, bundle.grouping.apart, bundle.voice_scale, bundle.threshold)
    r = Recogniser.load(watchlist)
    print(*r.search(show.path), r.identify(show.path), r.verify("ann", show.path), sep="\n")
