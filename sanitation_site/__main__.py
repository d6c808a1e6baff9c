from sanitation_site.cli import main

main(prog_name="broomline")
