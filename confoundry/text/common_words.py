"""Words that vocabularies list as brands, findings or abbreviations, and notes use otherwise.

A name made only of these, of vague words and of numbers is not looked for.
"""

COMMON_WORDS = """
    a about above absent act action active activity add admission admitted adult advance advanced
    affect after again age aged agree aid aim air alert alive all allergies alone also am an
    analysis any appear application apply appointment are area as ask aspect assessment assist
    assisted at attention awake aware bad bag balance ban band bar base baseline basic basis be bed
    been before being best better bid big bilateral birth black blue body boost border born both bp
    brief bright brown but by call calm can cap capsule case cause cc center central change check
    chief child choice clean clear close closed closure cm cold come comfort comfortable common
    complaint complete component concern confirmed consent consistent constant consult consultation
    contact continue contrast control copy correct count course cover cream ct current cut cycle
    daily dark data date day dd decrease decreased deep degree delay delivery dependent description
    detail device diagnosis did diet different difficult difficulty direct discharge discussion do
    documented does done dose down dr dressing drop dry due duration each early ease easy ed
    education element elevated emergency employed end energy ensure entire episode equal er et
    evaluation even evidence exam examination exercise exposure extra face fact factor fair family
    far fast feel feeling female few field final fine finish firm first fit five fixed flat focus
    follow followed followup food for form found four free frequent fresh from full function gas gel
    get give given go goal gold good grade gram great green gross group growth had happy hard has
    have he health healthy help her here high him his history home hope hospital hour how hr ice id
    identified if ii iii image impact impression improved improvement in increase increased
    indication initial inject injection inspection instruction intact interest interview into is
    issue it its iv key kit known lab laboratory large last late lateral lead leader left less level
    life lift light like likely limit limited line liquid little live living local long look loss
    lot low lower main maintain maintenance major male man management margin marked married mass
    match maximum may md me mean measure medicine meet men met method mg minimal minor minute mix
    mixed ml mm monitor month more morning most motion mr mrs ms much multiple my name natural
    nature near need needle negative net new next night no non none normal not note nothing now
    nursing observation observed off office oil ok old on once one only open operation operative
    oral order our out outcome over own pa pack page part past patch patient pattern per perform
    period person physical pill pink place placement plain plan plus pm po point poor position
    positive possible post powder power practice pre preparation presence present presentation
    prevent prior prn probable product program progress prompt proper protect pt pulse pure put
    quality quiet range rapid rate read ready reason recent record recovery red reduced referral
    regular release relief removal remove repair repeat report required resolve resolved respond
    response rest restore result retired return review right rise risk room routine rr run safe said
    same sample saw scale scan screen second section see seen sense sensitive serum service set
    severity sex sharp she short sick sign simple since single site six size slow small smooth so
    social soft solid solution some soon sound source space specific specimen spot spray stable
    stage standard start status stay step still stop strength strong study substance success such
    sudden suitable summary sun supply support sure surface surgical system tab table tablet take
    tape target technique temperature ten term test testing than that the their them then there
    these they thin this three tid time tip tissue to today tolerated tomorrow tone too top total
    touch trace transfer treat trial true try tube turn two type ultra unable unchanged under unit
    unremarkable up upper us use used usual value various very view visit vital volume walk walking
    warm was wash water wave way we weak week well went were wet what when where which white who
    whole will with within without woman work worse worsening year yellow yes yet you young
"""

# Alone these are no finding, but they make one with a common word: weight loss, low blood pressure.
COMMON_ALONE = """
    arm arrest attack back blood ear eye failure fluid hand head heart leg liver pressure skin sleep
    weight
"""
