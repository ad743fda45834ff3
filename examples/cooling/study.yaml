name: cooling
plugins: .          # this folder; the workload is named after it
# repeats: 3        # time each cell in three processes, for `kernelwatt compare`
experiments:
  - workload: cooling
    sizes: [1e4, 1e6, 1e7]
    max_n: {cpu: 1e6}
    # precisions: [f32, f64]
    # params: {steps: [1, 100]}
    # tune: time
    # energy: [1e7]
    # profilers: {nsys: [1e7]}
