"""What is timed. A command or a public method that is not here stops the benchmark.

Words in capitals stand for the concepts in `files.names`. Jobs run in the workspace's folder.
"""

from dataclasses import dataclass

SIZES, ENGINES = ("small", "full"), ("embedded", "neo4j")


@dataclass(frozen=True)
class Job:
    """A command's arguments, or lines of Python that share a new process.

    A job that is done `once` changes the workspace or its server, so it has no warm time.
    """

    text: str
    sizes: tuple[str, ...] = SIZES
    engines: tuple[str, ...] = ENGINES
    once: bool = False

    @property
    def lines(self) -> list[str]:
        return [line.strip() for line in self.text.strip().splitlines()]


def _each(lines: str, **where: tuple[str, ...]) -> list[Job]:
    return [Job(line, **where) for line in Job(lines).lines]


_NO_WORKSPACE = {"sizes": ("small",), "engines": ("embedded",)}
_SAMPLE = 'people, "drug", "outcome", list(people)[:10]'
_COUNT = "MATCH (c:Concept) RETURN c.kind, count(*)"

COMMANDS = [
    *_each(
        f"""
        refresh
        status
        neo4j status
        search ulcer
        cypher "{_COUNT}"
        evidence DRUG OUTCOME
        evidence HUB_DRUG HUB_OUTCOME
        cooccurrence HUB_DRUG HUB_OUTCOME
        mentions ../files/note.txt
        confounders TYPICAL_DRUG TYPICAL_OUTCOME
        confounders HUB_DRUG HUB_OUTCOME
        mediators TYPICAL_DRUG TYPICAL_OUTCOME
        colliders TYPICAL_DRUG TYPICAL_OUTCOME
        pattern two-step-confounders TYPICAL_DRUG TYPICAL_OUTCOME
        patterns
        infer-patterns ../files/pairs.csv
        dag TYPICAL_DRUG TYPICAL_OUTCOME
        audit DRUG OUTCOME gout anemia
        rulings
        causal-graph TYPICAL_OUTCOME
        similar TYPICAL_OUTCOME
        estimate DRUG OUTCOME
        report DRUG OUTCOME --output ../scratch/report.html
        signals HUB_DRUG
        embeddings HUB_DRUG
        bradford-hill --labels ../files/reference.csv
        discover
        compare ../files/reference.csv
        """
    ),
    *_each(
        """
        --help
        init ../scratch/new
        demo ../scratch/demo
        neo4j browser-files ../scratch/browser
        """,
        **_NO_WORKSPACE,
    ),
    Job("evaluate ../files/scores.csv --label label --score first", engines=("embedded",)),
    # At the full size, a second release would take a third more disk space.
    Job("rollback", sizes=("small",), once=True),
]
START, STOP = (Job(f"neo4j {verb}", once=True) for verb in ("start", "stop"))

CALLS = [
    Job("kg.rollback()", sizes=("small",), once=True),
    Job(
        """
        kg = confoundry.open()
        kg.refresh()
        kg.status()
        kg.history()
        kg.patients()
        kg.summary()
        kg.neo4j_status()
        kg.patterns()
        kg.rulings()
        kg.close()
        """
    ),
    *_each(
        f"""
        kg.search("ulcer")
        kg.cypher("{_COUNT}")
        kg.evidence(DRUG, OUTCOME)
        kg.evidence(HUB_DRUG, HUB_OUTCOME)
        kg.cooccurrence(HUB_DRUG, HUB_OUTCOME)
        kg.mentions("../files/note.txt")
        kg.confounders(TYPICAL_DRUG, TYPICAL_OUTCOME)
        kg.confounders(TYPICAL_DRUG, TYPICAL_OUTCOME, until=2015)
        kg.confounders(TYPICAL_DRUG, TYPICAL_OUTCOME, search="psi")
        kg.confounders(TYPICAL_DRUG, TYPICAL_OUTCOME, search="exact")
        kg.confounders(HUB_DRUG, HUB_OUTCOME, search="exact")
        kg.confounders(HUB_DRUG, HUB_OUTCOME, search="exact", until=2015)
        kg.mediators(TYPICAL_DRUG, TYPICAL_OUTCOME)
        kg.colliders(TYPICAL_DRUG, TYPICAL_OUTCOME)
        kg.pattern("two-step-confounders", HUB_DRUG, HUB_OUTCOME)
        kg.infer_patterns("../files/pairs.csv")
        kg.audit(DRUG, OUTCOME, "gout", "anemia")
        kg.similar(TYPICAL_OUTCOME)
        kg.estimate(HUB_DRUG, HUB_OUTCOME, design="cross-sectional")
        kg.signals(HUB_DRUG, HUB_OUTCOME, adjust=True)
        kg.embeddings(HUB_DRUG)
        kg.bradford_hill(labels="../files/reference.csv")
        kg.discover(limit=25)
        kg.compare("../files/reference.csv", methods=["faers", "labels", "literature"])
        """
    ),
    Job(
        """
        dag = kg.dag(TYPICAL_DRUG, TYPICAL_OUTCOME)
        dag.to_frame()
        dag.to_networkx()
        dag.summary()
        dag.export("../scratch/dag.dagitty")
        picture = dag.plot()
        picture.svg()
        """
    ),
    Job(
        """
        causes = kg.causal_graph(TYPICAL_OUTCOME)
        causes.to_frame()
        causes.to_networkx()
        causes.summary()
        causes.export("../scratch/causes.graphml")
        causes.plot()
        """
    ),
    Job(
        """
        algebra = kg.psi()
        algebra.E(HUB_DRUG)
        vector = algebra.S(HUB_DRUG)
        treats = algebra.P("TREATS")
        algebra.bundle([vector, treats, vector])
        algebra.nearest(vector * treats)
        vector.similarity(treats)
        """
    ),
    Job(
        """
        estimate = kg.estimate(DRUG, OUTCOME)
        estimate.to_frame()
        estimate.to_row()
        estimate.plots()
        estimate.plot("incidence")
        """
    ),
    Job(
        """
        report = kg.report(DRUG, OUTCOME)
        report.to_frame()
        report.save("../scratch/report.html")
        """
    ),
    Job('confoundry.init("../scratch/made")', once=True, **_NO_WORKSPACE),
    Job(
        f"""
        confoundry.evaluate("../files/scores.csv", label="label", score=["first", "second"])
        effects = importlib.import_module("confoundry.effects")
        people = pd.read_parquet("../files/people.parquet")
        effects.weighting({_SAMPLE})
        effects.standardisation({_SAMPLE})
        effects.aipw({_SAMPLE})
        effect = effects.tmle({_SAMPLE})
        effect.to_frame()
        effects.e_value(2.0)
        null = effects.fit_null(people.x0[:50], [0.2] * 50)
        null.calibrate(0.5, 0.1)
        effects.calibrate_with_positives(1, 0.1, people.x0[:50] / 9 + TRUTHS, [0.2] * 50, TRUTHS)
        """.replace("TRUTHS", "[0, 1] * 25"),
        engines=("embedded",),
    ),
    Job(
        f"""
        server = confoundry.connect(*login)
        server.search("ulcer")
        server.cypher("{_COUNT}")
        server.evidence(HUB_DRUG, HUB_OUTCOME)
        server.cooccurrence(HUB_DRUG, HUB_OUTCOME)
        server.confounders(TYPICAL_DRUG, TYPICAL_OUTCOME)
        server.mediators(TYPICAL_DRUG, TYPICAL_OUTCOME)
        server.colliders(TYPICAL_DRUG, TYPICAL_OUTCOME)
        server.pattern("wide-confounders", TYPICAL_DRUG, TYPICAL_OUTCOME)
        server.patterns()
        server.dag(TYPICAL_DRUG, TYPICAL_OUTCOME)
        server.audit(DRUG, OUTCOME, "gout", "anemia")
        server.close()
        """,
        engines=("neo4j",),
    ),
    Job("kg.stop_neo4j()\nkg.start_neo4j()", engines=("neo4j",), once=True),
]
