# Add after another config, or with --data.graph.
trainer:
  accelerator: gpu
  devices: 1
