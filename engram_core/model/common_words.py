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
    add added address apply approach branch bug bugs build carry change changed changes check checks ci
    clean code comment comments commit commits committed committing continue create delete deploy docs error
    errors fail failed failing failure failures file files finish fix fixed following format get go going
    green help implement implementation install issue issues keep left lint linter look looks main make
    makes master merge move open option origin pass passed passes passing plan pr proceed pull push pushed
    pushing read rebase remove request retry revert review run running see ship show start status step steps
    stop suite take task test tests try unit update use verify work working works write
"""
_COMMANDS = "cargo cd diff git ls npm npx pip pnpm pytest python yarn"
_OTHER_LANGUAGES = """
    adelante allez bitte continua continúa continuer danke das de die el es faz favor gracias hazlo ja la
    las le les los mach merci obrigado os oui plaît pode por pruebas si sim sí vale vas weiter y
    давай да пожалуйста продолжай спасибо
"""

COMMON_WORDS = frozenset(" ".join([_GRAMMAR, _REPLIES, _WORK, _COMMANDS, _OTHER_LANGUAGES]).split())
