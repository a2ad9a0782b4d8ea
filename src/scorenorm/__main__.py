from scorenorm.cli.main import main

main()
