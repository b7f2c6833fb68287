from orihon.cli.main import main

raise SystemExit(main())
