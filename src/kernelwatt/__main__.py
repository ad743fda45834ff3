from kernelwatt.cli.app import main

main()
