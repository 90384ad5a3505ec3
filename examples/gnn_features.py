"""A GCN with and without DeepWalk features, transductively and on nodes that training never saw.

python examples/gnn_features.py [DATASET]
"""

import sys

import torch
from torch_geometric import seed_everything
from torch_geometric.nn import GCN
from torch_geometric.transforms import RandomNodeSplit

from pyg_deepwalk import AddDeepWalk, PagePageDataset


def gcn_accuracy(data, seen):
    """Trains on the subgraph of the seen nodes, and scores the test nodes in the whole graph."""
    train = data.subgraph(seen)
    model = GCN(data.num_features, 64, 2, int(data.y.max()) + 1, dropout=0.5)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(100):
        optimizer.zero_grad()
        scores = model(train.x, train.edge_index)[train.train_mask]
        torch.nn.functional.cross_entropy(scores, train.y[train.train_mask]).backward()
        optimizer.step()
    guess = model.eval()(data.x, data.edge_index).argmax(dim=1)
    return (guess == data.y)[data.test_mask].float().mean().item()


def main(name="copurchase"):
    seed_everything(0)
    split = RandomNodeSplit(num_val=0.5, num_test=0.3)
    data = PagePageDataset("datasets", name, transform=split)[0]
    if data.x is None:  # A GCN needs some input, and random features are the usual stand-in.
        data.x = torch.randn(data.num_nodes, 32)
    settings = {"transductive": torch.ones_like(data.test_mask), "unseen nodes": ~data.test_mask}
    results = {}
    for setting, seen in settings.items():
        # DeepWalk trains on the seen nodes. The call infers the others, and appends to x.
        add = AddDeepWalk(attr_name=None, seed=0).fit(data, subset=seen)
        results[f"{setting}, without DeepWalk"] = gcn_accuracy(data, seen)
        results[f"{setting}, with DeepWalk"] = gcn_accuracy(add(data), seen)
    return results


if __name__ == "__main__":
    for method, accuracy in main(*sys.argv[1:]).items():
        print(f"{accuracy:.1%}  {method}")
