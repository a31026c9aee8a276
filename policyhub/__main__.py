from policyhub.site.cli import main

main()
