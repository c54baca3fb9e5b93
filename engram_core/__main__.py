from engram_core.cli.main import main

main()
