"""Words that are said in any session, so that a phrase made only of them belongs to no memory."""

_GRAMMAR = """
    a about after again all also always an and another any anything are as at back be because been before
    both but by can could d did didn do does doesn doing don done each else every everything first for from
    had has have here how i if in instead into is isn it its just last let lets like ll m may me more much
    must my need needs never new next no not nothing now of off on once one only or other our out over re
    rest s same shall should so some something still t than that the their them then there these they thing
    things this those to too two until up us ve very was way we well were what when where which while who
    why will with without would you your
"""
_REPLIES = """
    agree agreed ahead alright approved awesome better cool correct exactly excellent fine good great
    lgtm nice nope ok okay perfect please right sense sorry sounds sure thank thanks think want wrong yeah
    yep yes
"""
_WORK = """
    add added address apply approach branch bug bugs build building carry change changed changes check
    checking checks ci clean code comment comments commit commits committed committing continue coverage
    create debug delete deploy doc docs documentation draft edit error errors fail failed failing failure
    failures file files finish fix fixed fixes fixing following format function get go going green help
    implement implementation install integration issue issues keep left lint linter linting log logs look
    looks main make makes master merge method move open option origin pass passed passes passing plan pr
    proceed project pull push pushed pushing read readme rebase refactor remove rename repo request rerun
    results retry revert review run running runs save script see ship show start status step steps stop
    suite summary take task test testing tests try undo unit update updated use verify version work working
    works write
"""
_EVERYDAY = """
    above actually already anyway ask away bad below best bit call case come current currently different
    double early easy either end enough even ever example explain far feel few find forever found full give
    got guess happen happened happens idea instruction instructions know later leave less line lines little
    long lot made many maybe mean means meant mind most moment name often old part point possible previous
    probably problem put question quick quickly ready real really remember rule said say second seems set
    short simple since small soon tell though through time times today tomorrow understand used using wait
    whatever whenever whole worked wouldn yet
"""
_COMMANDS = "cargo cd diff git ls npm npx pip pnpm pytest python yarn"
_OTHER_LANGUAGES = """
    adelante allez bitte continua continúa continuer danke das de die el es faz favor gracias hazlo ja la
    las le les los mach merci obrigado os oui plaît pode por pruebas si sim sí vale vas weiter y
    давай да пожалуйста продолжай спасибо
"""

_DIGITS = "0 1 2 3 4 5 6 7 8 9"

_GROUPS = (_GRAMMAR, _REPLIES, _WORK, _EVERYDAY, _COMMANDS, _OTHER_LANGUAGES, _DIGITS)
COMMON_WORDS = frozenset(" ".join(_GROUPS).split())
