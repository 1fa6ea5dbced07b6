site_name: mctsplan
site_description: Monte-Carlo tree search for Gymnasium environments and compiled models
strict: true
theme:
  name: readthedocs
  highlightjs: false
  titles_only: true
markdown_extensions: [tables, {toc: {permalink: true}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
hooks: [docs/site_files.py]
exclude_docs: "/site_files.py"
nav:
  - index.md
  - Plan in an environment:
      - planner.md
      - environments.md
      - fairness.md
      - choosing.md
      - real-time.md
      - plots.md
  - Schedule and route:
      - solving.md
      - spreadsheets.md
  - Write a model or a game:
      - tutorial.md
      - models.md
      - games.md
      - games/libraries.md
  - Plan with hidden state:
      - hidden-state.md
      - beliefs.md
      - card-games.md
  - Run RL experiments:
      - comparing.md
      - baselines.md
      - agents.md
      - rules.md
      - guidance.md
      - alphazero.md
      - parallel.md
      - clusters.md
  - Reference:
      - commands.md
      - algorithms.md
      - api.md
      - glossary.md
      - domains.md
      - Domains:
          - domains/shops.md
          - domains/uncertain-shop.md
          - domains/tsp.md
          - domains/routing.md
          - domains/tiles.md
          - domains/pacman.md
          - domains/physical-tsp.md
          - domains/tiger.md
          - domains/rock-sample.md
          - domains/light-dark.md
          - domains/pocman.md
      - Games:
          - games/2048.md
          - games/amazons.md
          - games/backgammon.md
          - games/breakthrough.md
          - games/catch-the-lion.md
          - games/clobber.md
          - games/connect-four.md
          - games/go.md
          - games/hex.md
          - games/lines-of-action.md
          - games/othello.md
          - games/pig.md
          - games/poker.md
          - games/tic-tac-toe.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/suite.md
      - benchmarks/returns.md
      - benchmarks/solving.md
      - benchmarks/games.md
      - benchmarks/hidden-state.md
      - benchmarks/real-time.md
      - benchmarks/guidance.md
      - benchmarks/parallel.md
      - benchmarks/speed.md
  - About:
      - alternatives.md
      - design.md
      - contributing.md
