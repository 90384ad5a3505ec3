# Add after another config, or with --data.graph. On a graph of a million nodes or more, also try
# --model.batch_size 4096, which keeps a GPU busier. On a small graph that lowers the quality.
trainer:
  accelerator: gpu
  devices: 1
