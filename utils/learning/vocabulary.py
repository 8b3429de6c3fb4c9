"""The classes of words that cues are written in, and the spellings that count as the same word."""

LESSON_WORD_CLASSES = {
    # What may stand before an order without being part of it.
    "@lead": """please and but also so just ok okay no nope yes yeah yep btw fyi oh well hey then now actually
        wait again plus ps note important seriously dude man bro lol ugh hmm sorry definitely absolutely
        really simply honestly generally ideally""",
    # Words that follow "don't" or "never" without being something that one is told to do.
    "@inert": """mind worry know see think understand remember recall care believe feel seem get have need
        like want bother panic hesitate we you i it they he she the a an that this these those there be been
        seen done gone got had was were is are did went came ran on in at to of for with by from as so and or
        but not no true false null empty same slow work appear exist match look sure good fine really even
        quite my our your its visible available up off if when than one zero two three once twice each both
        some other another more most note about after before only never always dont maybe since because while
        how what why where which who lets worries problems thanks""",
    # Verbs that start a piece of work, and so end with it.
    "@task": """add fix run rerun remove delete drop update create check find review address resolve implement
        build make show list look read explain move rename refactor commit push open pull merge rebase see try
        get give generate install clean continue start investigate search test verify analyze summarize change
        replace revert write set split put deploy help let lets can could would will should must do what why
        how where which who all some any more both now also just please only still then yes ok okay""",
    # After "and" or "but", these start an order of its own. Another word may only continue a list.
    "@order": """always never dont use keep only no stop remember make avoid prefer be follow ask when
        whenever next in from we you i""",
    "@this": "this that it these those them here",
    "@asks": "should shall do does did is are was were would will shouldnt isnt doesnt arent",
    "@any": "any every all each",
    "@ought": "should must shall",
    "@oughtnt": "shouldnt mustnt",
    "@often": "usually normally typically generally always never only mostly exclusively strictly",
    "@repo": """repo repos repository project projects codebase monorepo team company org shop workspace stack
        organization organisation system""",
    "@notes": """claude.md agents.md agent.md claude.local.md memory.md claudemd gemini.md .cursorrules
        memories guidelines conventions learnings lessons""",
    "@rule": """convention conventions policy rule rules standard standards practice guideline guidelines
        principle philosophy preference preferences habit workflow style""",
    # Programs that do one job in different ways, so that choosing one is a lasting choice.
    "@tool": """npm pnpm yarn bun npx bunx pnpx deno pip pipx uv uvx poetry conda pipenv venv virtualenv
        python python3 node nvm fnm mise asdf brew homebrew nix apt cargo gradle gradlew maven mvn makefile
        justfile taskfile bazel cmake docker podman compose kubectl helm terraform tofu pulumi ansible gh glab
        jj graphite rg ripgrep grep sed awk jq fd curl wget pytest unittest nose jest vitest mocha playwright
        cypress rspec minitest testify nextest ruff black flake8 mypy pyright eslint biome prettier oxlint
        clippy gofmt golangci-lint rubocop tsc tsx vite webpack esbuild turbo nx tailwind shadcn zod pydantic
        prisma drizzle alembic sqlalchemy axios httpx lodash moment dayjs date-fns redux zustand pathlib slog
        loguru structlog zsh bash fish powershell wsl tmux sudo jira linear shortcut gitlab bitbucket
        typescript javascript mermaid polars pandas xcodebuild swiftui uikit context7 rtk""",
    # Ways of writing and working. They mean little in any one task, and much across tasks.
    "@manner": """emoji emojis emdash emdashes em-dash em-dashes dashes semicolons tabs indentation camelcase
        snake_case kebab-case pascalcase lowercase spelling british american canadian english japanese jsdocs
        chinese korean spanish german french portuguese docstring docstrings jsdoc comments co-author
        co-authored co-authored-by coauthor coauthored attribution trailer trailers signoff conventional
        semver tdd mock mocks mocking mocked stubs hardcode hardcoded hardcoding hard-code hard-coded
        hard-coding fallbacks workarounds hacks hacky shims backward backwards backward-compatible compat
        compatibility over-engineer overengineer over-engineering overengineering overcomplicate abstractions
        boilerplate ternaries ternary enums barrel unwrap casts casting assertions annotations hints globals
        singletons inheritance magic inline nested imports exports abbreviations jargon naming concise verbose
        terse tone prose apologize apologise apologizing guess guessing assume assuming assumptions speculate
        silently swallow swallowing suppress suppressing suppressions nolint noqa ts-ignore eslint-disable
        no-verify force-push amend amending squash squashing rebase rebasing worktree subagents subagent
        sub-agents secrets credentials pii utc table-driven idiomatic shortcuts bullet bullets regression
        codegen skipping sleeps flaky sleeping wordy narrate casing todos monkeypatch monkeypatching
        placeholders manually approval heredoc heredocs atomic useeffect console.log prints""",
    # The trade's everyday nouns and verbs: what a rule is about, though most requests have them too.
    "@craft": """commit commits committing commiting committed push pushes pushing pushed merge merges merging
        branch branches main master pr prs git stash stage staging test tests testing lint linter linting
        linters formatter formatting fmt typecheck typechecker ci deploy deploys deploying deployed deployment
        deployments release releases prod production migration migrations schema dependency dependencies deps
        libraries packages changelog changeset docs documentation readme markdown logging logger logs types
        exceptions errors constants helpers functions variables names scripts files code env environment
        generated vendor vendored database db sql queries cli mcp skill skills tickets issues specs plans
        install installing build builds server servers terminal shell commands verify reproduce review
        fallback legacy logic controllers handlers services modules processes sdk lockfile config configs
        script strings comment answers responses summaries bugs timestamps api apis components styles css
        classes interfaces fixtures e2e""",
}

# Contractions are spelt out first, so these are what is left: slang and common slips.
LESSON_SPELLINGS = {
    slip: word
    for word, slips in {
        "always": "allways alway alwasy alwyas awlays alwys aways",
        "never": "nver nevr neve neever",
        "remember": "remeber rember remmeber remembr rememeber remenber memorize memorise",
        "prefer": "perfer prefere preffer prefr favor favour",
        "dont": "dnt donot dotn don",
        "should": "shoud shuold shold sould shoudl shld",
        "shouldnt": "shoudnt shoudlnt",
        "please": "pls plz plese pelase kindly",
        "instead": "insted intead istead",
        "whenever": "everytime anytime whenver",
        "without": "wihtout withot w/o",
        "you": "u yu ya",
        "your": "ur",
        "use": "ues utilize utilise",
    }.items()
    for slip in slips.split()
}
