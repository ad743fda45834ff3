partition: compute
account: my-project
qos: normal
constraint: milan
exclusive: true
modules: [gcc/13]
launcher: srun --mpi=pmix -n {ranks}
max_time: 12:00:00
max_nodes: 1
options: [--reservation=teaching]
cpu:
  partition: [compute]
  account: other-project
  qos: long
  constraint: milan
  exclusive: false
  modules: []
  launcher: mpiexec -n {ranks}
  max_time: 2-0
  max_nodes: 2
  options: []
  model: EPYC 7763
  cores: 4
  memory: 2G
gpus:
  - model: A100
    type: a100
    cards: 2
    cuda: 13
    cores: 2
    memory: 32000M
    partition: gpu
    account: other-project
    qos: short
    constraint: ampere
    exclusive: false
    modules: [cuda/13]
    launcher: srun -n {ranks}
    max_time: 90m
    max_nodes: 2
    options: [--nice=10]
  - {model: V100, type: v100, partition: gpu, cuda: 12}
