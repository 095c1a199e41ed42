from pbverify.cli import main

raise SystemExit(main())
