"""A training loop as people write it for PyG's ``Node2Vec``, with ``DeepWalk`` in its place.

python examples/in_place_of_node2vec.py [DATASET]
"""

import sys

import torch

from pyg_deepwalk import DeepWalk, PagePageDataset
from pyg_deepwalk.evaluation import evaluate


def main(name="copurchase"):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    data = PagePageDataset("datasets", name)[0]
    # Node2Vec's context_size=10 counts the window's centre too.
    model = DeepWalk(data.edge_index, 128, walk_length=20, window_size=9, sparse=True, seed=0)
    model = model.to(device)
    optimizer = torch.optim.SparseAdam(list(model.parameters()), lr=0.01)
    loader = model.loader(batch_size=128, shuffle=True)
    for _ in range(2):
        for pos_rw, neg_rw in loader:
            optimizer.zero_grad()
            loss = model.loss(pos_rw.to(device), neg_rw.to(device))
            loss.backward()
            optimizer.step()
    return evaluate(model(), data.y, classifiers=["logistic"])


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
