"""Seeded histories of an owner's two devices and two teammates, judged by a model of the sharing rules.

devices.py   the product: four data folders, their clones, and the two targets
model.py     the rules, which know nothing of the product
history.py   the steps, each of which is done in the product and told to the model
choices.py   which step comes next
ending.py    what must hold once everyone has synced
running.py   runs a seed, and shrinks a history that fails
"""
