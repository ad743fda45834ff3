"""What backends share: devices, memory, synchronising, timers and compilers."""
