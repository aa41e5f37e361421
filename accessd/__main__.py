from accessd.cli.main import main

main(prog_name="accessd")
