"""The phrases that change what a note asserts, in the manner of Harkema et al.'s ConText.

Phrases are separated by commas. In one, (a|b) is either and (a|) is optional. `$` is the end of a
sentence or line, `&` is a comma, and square brackets stand for round ones.
 The longest phrase wins, so one in `INERT` hides a shorter cue.
"""

_BE = "(is|was|has been|had been|remains|being)"
_ARE = "(are|were|have been|remain)"
_SEEN = """(seen|present|identified|noted|found|detected|observed|appreciated|demonstrated|evident
    |visualized|reported|elicited|heard|palpated|palpable|apparent|given|taken|started|confirmed
    |documented|administered|performed|visible|recorded|prescribed)"""
_ABSENT = f"""(absent|negative|denied|ruled out|excluded|resolved|not (clearly|definitely|) {_SEEN}
    |no longer {_SEEN}|unlikely|declined|refused|never {_SEEN})"""
_NT = "(did|does|do|has|have|had|is|was|are|were|could)n't"
_RELATIVES = """
    (mother|father|mom|mum|dad|parent|sister|brother|sibling|son|daughter|aunt|uncle|cousin|niece
        |nephew|grandmother|grandfather|grandparent|grandma|grandpa|grandson|granddaughter|wife
        |husband|spouse|partner|boyfriend|girlfriend|roommate|friend|coworker|relatives
        |family member|donor|neighbor)
"""
_DIGIT = "(0|1|2|3|4|5|6|7|8|9)"
_HISTORY = "(history|hx)"
_AGO = "(years|year|months|month|yrs|decades) (ago|earlier|prior|previously)"

# What follows is negated, along a list.
NEGATES = f"""
    no, without, w/o, (deny|denies|denied|denying), never, neither, nor,
    (:|{_BE}|{_ARE}|) (also|otherwise|) (negative|neg) for, (absence|lack|free|resolution) of,
    none of, unremarkable for, ruled (him|her|) out (for|), {_BE} ruled out for,
    (not|{_NT}) (believe|think|feel) (that|) (the patient|he|she|this|there) (is|has),
    (fails|failed|failure) to (show|reveal|demonstrate|identify),
    (not|{_NT}) (currently|yet|ever|been|)
        (have|had|having|has|show|shown|reveal|demonstrate|report|notice|noticed|note|experience
        |experienced|experiencing|develop|developed|take|taken|taking|use|used|using|on|receive
        |received|exhibit|endorse|describe|see|find|detect|identify|any|complain of|complaining of
        |complained of|suffer from|associated with|accompanied by|known to have|consistent with
        |compatible with|suggestive of|treated with|started on), (no|denies|without) c/o,
    no longer (has|on|takes|taking|having), (denies|denied) (taking|being on)
"""
# The same, as far as the next comma.
NEGATES_NEXT = (
    f"not, {_NT}, cannot, rather than, instead of, nil, (declines|declined|refuses|refused)"
)
NEGATES_ADJACENT = "non, negative, neg, absent, resolved"
# What precedes is negated: the one thing, or after a plural verb the whole list.
NEGATED = f"""
    {_BE} (also|now|since|) {_ABSENT},
    (has|had) (since|now|completely|) (resolved|cleared|subsided), (:|) {_ABSENT} ($|&),
    : (none|no|n|nil|neg|never|denies) ($|&), (none|neg|free) ($|&), not {_SEEN},
    : (negative|absent|denied) (on|at|in|today), resolved (with|after|on|by)
"""
LIST_NEGATED = f"""
    {_ARE} (all|both|also|now|) {_ABSENT}, have (all|both|since|) resolved, (all|both) {_ABSENT} $
"""
AFFIRMED = ": (yes|y|present|positive) ($|&)"

SUPPOSES = """
    if, unless, in case of, in the event of, should (he|she|they|you|there|the patient), whether,
    (rule|ruling) out, r/o, to exclude, (risk|risks|chance|possibility) (of|for), risk factors for,
    (risks|complications|side effects) (may|can|) (include|included|including|such as),
    (watch|watching|monitor|monitored|monitoring|observe|look|screen|screened|screening|evaluate
        |assess|check) (closely|him|her|) for,
    (return|call|come back|seek care) (immediately|) (for|with), (as needed|prn|p r n) for,
    to (prevent|avoid), (prevention|prophylaxis) (of|against|for),
    (warned|counseled|cautioned|educated) (about|on|of|regarding),
    (may|might|could|can) (cause|develop|lead to|result in|experience),
    differential (diagnosis|) includes, but not limited to
"""
SUPPOSES_NEXT = """
    (will|plan to|plans to|planning to) (start|begin|add|try),
    possible, possibly, questionable, question of, ?, suspected, suspect,
    (suspicion|suspicious) (of|for), (concern|concerning|worrisome) for, potential, consider,
    considering, avoid, prn, (may|might|could) (be|have|represent|need),
    (cannot|can not|could not) (exclude|rule out)
"""
SUPPOSED = f"""
    {_BE} (possible|suspected|considered|not excluded|not ruled out), prophylaxis, precautions,
    (cannot|can not|could not|should|must|needs to|to) be (entirely|completely|)
        (excluded|ruled out), (screening|risk|prevention) ($|&), (vaccine|vaccination|shot)
"""

OTHERS = f"{_RELATIVES}, family {_HISTORY}, fhx, fh of, family h/o"
OTHERS_BEFORE = f"""
    in (his|her|their|the|a|patient's|the patient's|both|one|two|)
        (maternal|paternal|older|younger|) {_RELATIVES}, (runs|run|) in (his|her|the) family,
    [ {_RELATIVES} ]
"""
OTHERS_SECTION = f"family (medical|) {_HISTORY} (:|↵), (fh|fhx|family) :"

RECALLS = f"""
    {_HISTORY}, h/o, (pmh|pmhx), status post, s/p, previously, formerly,
    (allergic|allergy|allergies) to, intolerant (of|to), used to, in the past, {_AGO}
"""
RECALLS_NEXT = "prior, previous, former, remote, old, past, childhood, discontinued, stopped"
RECALLED = f"""
    in the (remote|distant|) past ($|&), {_AGO} ($|&), as a child, in childhood, allergy,
    in (19|20){_DIGIT}{_DIGIT}
"""
RECALLS_SECTION = f"""
    (past|previous|prior) (medical|surgical|psychiatric|) {_HISTORY} (:|↵),
    (medical|surgical) {_HISTORY} (:|↵), (pmh|pmhx|psh) (:|↵), (drug|medication|) allergies (:|↵)
"""

# These end the reach of every cue.
ENDS_ALL = """
    but, however, although, though, except, apart from, aside from, other than, whereas,
    nevertheless, (presents|presented|presenting), (complains|complained|complaining), c/o,
    (now|today) (with|has), (comes|came) (in|to|with), (is|was|now) admitted, currently
"""
ENDS_NEGATION = """
    yet, which, who, because, (secondary|due) to,
    (cause|source|etiology|reason|explanation) (of|for), after, since, while, during, despite,
    following, until, when, so, therefore, besides, only, just,
    (positive|significant|notable|remarkable) for, (reports|endorses|admits|states|notes),
    (does|did) (have|report|admit|note|complain),
    (&|and) (he|she|they|the patient|patient|there|we|i|it),
    (&|and) (has|had|is|was|with|takes|continues|started|will|shows|showed|his|her),
    (cannot|not|to|should|must) be (entirely|completely|) (excluded|ruled out),
    not (excluded|ruled out), (&|and) (a|an|some|mild|moderate|severe),
    (treated|started|continued|continues|remains) (with|on), (on|taking|takes),
    (response|relief|improvement|better) (to|from|with), (consistent|compatible) with,
    (for|with) (his|her|the)
"""
ENDS_SUPPOSITION = """
    because, so, therefore, which, (secondary|due) to, (treated|started|continued) (with|on), on,
    (&|and) (he|she|the patient|we|i) (is|was|has|had|will)
"""
# A relative who denies a symptom is speaking for the patient.
ENDS_OTHERS = """
    patient, pt, (himself|herself), personal, (&|and) (he|she), (he|she) (is|takes), (denies|denied)
"""
ENDS_RECOLLECTION = """
    admitted, hospitalized, referred, transferred, brought, (seen|here|evaluated) (for|with),
    who, now, today, recently, recent, new, this, (&|and) (he|she|the patient) (is|was|has),
    developed, (is|was) (seen|found|referred|transferred|brought|here|started), & with, coming in,
    family history
"""

INERT = f"""
    without (complication|incident) and,
    (no|without|w/o) (significant|interval|appreciable|further|any|much|lasting|long term|)
        (change|changes|increase|decrease|improvement|relief|worsening|progression|difficulty|delay
        |doubt),
    not (only|necessarily|sure|certain|clear|improved|improving|changed|controlled|well|responding
        |relieved|tolerate|tolerated|helped|help|able|resolved), whether or not,
    (gram|culture|receptor|triple|er|pr|coagulase|rh) negative (&|$|),
    (with|with and|with or) without,
    non (small|insulin|hodgkin|st|q|specific|productive|healing|displaced|obstructive|ischemic
        |alcoholic), (without|w/o) (iv|intravenous|oral|) contrast,
    if (he|she|) (is|) (able|possible),
    {_HISTORY} of (the|) (present|presenting) (illness|complaint), {_HISTORY} and physical,
    (day|days|week|weeks|hour|hours) {_HISTORY}, (social|clinical|brief|interval) {_HISTORY},
    history :, prior to, (year|years|yr|month|months|week|day) old, (the|this) past,
    (per|by|with|to|from|according to) (his|her|the|patient's|the patient's|) {_RELATIVES},
    {_RELATIVES} (reports|reported|states|stated|says|said|notes|noted|noticed|brought|called|feels
        |thinks|is concerned|at bedside), (called|told|informed) (his|her|the) {_RELATIVES}
"""
