"""From a path to blocks of numbers, and from results to files.

Each module uses only those on later lines:

    table            the rows of all the files, with the columns' roles settled
    reader, block    one file at a time, as blocks
    roles, contents  what each column is for, and what it holds
    survey           what a pass saw of all the rows
    square           a given matrix, instead of rows
    formats/         a file as a `Sheet`, one module for each format
    grid, layout/    the table among rows of text: its header, notes and totals
    sheet, numbers   what all formats have in common; a file's decimal mark and units
    cells, columns   one cell of text; the names of columns

`writers` and `model` write outputs, both through `atomic`.
"""
