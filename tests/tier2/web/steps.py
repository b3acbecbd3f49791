"""Places and steps that the tests of several views need."""

CITY_TABLE = "#table?class=Q515&columns=id,label,country=P17.label,P1082:one,P625"


def settled(page, size):
    page.find("#preview[aria-busy=false] #size", size)


def drop(page, name, content):
    script = """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[1]], arguments[0]));
        arguments[2].dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }))"""
    page.run(script, name, content, page.find(".drop"))
