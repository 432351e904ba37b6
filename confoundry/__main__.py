from confoundry.cli import main

main()
