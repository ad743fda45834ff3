# A cluster whose nodes each have several GPUs of one model.
# Copy this to config/site.yaml. docs/reference/site.md explains each key.
account: my-project
partition: gpu     # CPU cells run there too, without asking for a GPU
exclusive: true    # no other job shares the node: steadier measurements, but you pay for all of it
modules: [gcc/13]  # the nvcc that `scripts/setup cuda13` installs needs a g++

gpus:
  - model: H100    # words of the name that nvidia-smi shows; a job that gets another model fails
    type: h100     # h100 if `sinfo -o %G` shows gpu:h100:4; leave it out if that shows gpu:4
    cards: 4       # GPUs in a node; mpi_cuda uses one for each rank
    max_nodes: 1
