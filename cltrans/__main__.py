from cltrans.cli.main import main

main()
