// A tab as a grid. AG Grid's free edition has no ranges, paste or fill, so they are here.
import * as Ag from "nicegui-aggrid";
import { showOffers, textEditor } from "cell_text";

Ag.ModuleRegistry.registerModules([Ag.AllCommunityModule]);
const THEME = Ag.themeQuartz.withParams({
  accentColor: "#2f6f9f",
  fontFamily: "inherit",
  fontSize: 13,
  headerFontWeight: 600,
  rowHeight: 30,
  headerHeight: 32,
  cellHorizontalPadding: 8,
  columnBorder: true,
  wrapperBorderRadius: 6,
});

// Spreadsheets quote a cell that has a line break, and end with one.
function parseCells(text) {
  const rows = [[]];
  const body = text.replace(/\r\n?/g, "\n").replace(/\n$/, "") + "\n";
  for (const [, quoted, plain, end] of body.matchAll(/(?:"((?:[^"]|"")*)"|([^\t\n]*))([\t\n])/g)) {
    const wasQuoted = quoted !== undefined && /["\n\t]/.test(quoted);
    rows.at(-1).push(plain ?? (wasQuoted ? quoted.replaceAll('""', '"') : `"${quoted}"`));
    if (end === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}

function formatCell(text) {
  const inert = /^[-=+@]/.test(text) ? "\u200b" + text : text; // or a spreadsheet would run it
  return /[\t\n]|^"/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function blankRow() {
  return { id: crypto.getRandomValues(new Uint32Array(2)).join("-"), cells: {}, faults: {}, changed: [], isNew: true };
}

class CellEditor {
  init({ value, eventKey, data, column, colDef, context, stopEditing }) {
    this.gui = Object.assign(document.createElement("div"), { className: "cell-text" });
    this.gui.style.width = `${Math.max(column.getActualWidth(), colDef.context.isSql ? 360 : 200)}px`;
    context.opened.set(`${data.id} ${colDef.colId}`, value);
    this.isTyped = eventKey?.length === 1;
    this.isSql = colDef.context.isSql;
    this.view = textEditor(this.gui, {
      text: this.isTyped ? eventKey : value,
      isUntouched: !this.isTyped,
      label: colDef.colId,
      isSql: this.isSql,
      place: () => ({ tab: context.tab, column: colDef.colId, cells: { ...context.preset(), ...data.cells } }),
      onEnter: () => stopEditing(),
    });
  }
  getGui = () => this.gui;
  getValue = () => this.view.state.doc.toString();
  destroy = () => this.view.destroy();
  afterGuiAttached() {
    this.view.focus();
    if (this.isTyped || !this.isSql || !this.getValue()) showOffers(this.view);
  }
}

export default {
  template: `<div class="sheet-grid" @paste="paste" @copy="copy" @keydown.capture="onKey"></div>`,
  props: { tab: String, columns: Array, rows: Array, preset: Object, isLocked: Boolean, start: Object },
  mounted() {
    this.byId = new Map(this.rows.map((row) => [row.id, Vue.toRaw(row)]));
    this.order = [...this.byId.keys()];
    this.blank = blankRow();
    this.context = { tab: this.tab, preset: () => this.preset, opened: new Map() };
    this.api = Ag.createGrid(this.$el, {
      theme: THEME,
      context: this.context,
      columnDefs: [this.numberColumn(), ...this.columns.map(this.columnOf)],
      rowData: this.rowData(),
      getRowId: ({ data }) => data.id,
      readOnlyEdit: true,
      animateRows: false,
      suppressMovableColumns: true,
      stopEditingWhenCellsLoseFocus: true,
      tooltipShowDelay: 400,
      overlayNoRowsTemplate: "No rows",
      onCellEditRequest: this.onEdit,
      onCellFocused: this.onFocus,
      onFirstDataRendered: () => this.start && this.goTo(this.start.id, this.start.column),
    });
    this.fit();
    this.$el.addEventListener("mousedown", (event) => (this.isExtending = event.shiftKey), true);
  },
  unmounted() {
    this.api.destroy();
  },
  methods: {
    numberColumn() {
      return {
        colId: "#",
        headerName: "",
        valueGetter: ({ data }) => (data.isNew ? "+" : data.number),
        tooltipValueGetter: ({ data }) => (data.isNew ? "Type or paste here to add rows." : data.faults[""]),
        cellClass: "row-number",
        cellClassRules: { faulty: ({ data }) => "" in data.faults },
        width: 52,
        pinned: "left",
        sortable: false,
        suppressNavigable: true,
      };
    },
    columnOf({ name, heading, note, width, isSql, isWide }) {
      return {
        colId: name,
        headerName: heading,
        headerTooltip: note,
        context: { isSql },
        width,
        ...(isWide && { flex: 1, minWidth: width }),
        sortable: false,
        cellDataType: false,
        editable: !this.isLocked,
        cellEditor: CellEditor,
        cellEditorPopup: true,
        valueGetter: ({ data }) => data.cells[name] ?? "",
        tooltipValueGetter: ({ data }) => data.faults[name],
        suppressKeyboardEvent: this.isKeyTaken,
        cellClass: isSql ? "sql" : "",
        cellClassRules: {
          faulty: ({ data }) => name in data.faults,
          changed: ({ data }) => data.changed.includes(name),
          ranged: ({ node }) => this.isInRange(node.rowIndex, name),
        },
      };
    },
    rowData() {
      return [...this.order.map((id) => this.byId.get(id)), ...(this.isLocked ? [] : [this.blank])];
    },
    // From the server: the rows that differ, and the order if that does.
    patch(rows, order) {
      for (const row of rows) this.byId.set(row.id, row);
      this.order = order ?? this.order;
      this.draw();
    },
    draw() {
      this.api.setGridOption("rowData", this.rowData());
      this.api.refreshCells();
      this.fit();
      this.tellFocus();
    },
    fit() {
      this.$el.style.setProperty("--rows", Math.max(this.order.length + !this.isLocked, 1));
    },
    search(text) {
      this.api.setGridOption("quickFilterText", text);
    },
    goTo(id, column) {
      const node = this.api.getRowNode(id ?? this.blank.id);
      const name = this.columns.some((item) => item.name === column) ? column : this.columns[0].name;
      if (node?.rowIndex == null) return;
      this.api.ensureIndexVisible(node.rowIndex, "middle");
      this.api.ensureColumnVisible(name);
      this.api.setFocusedCell(node.rowIndex, name);
    },
    // The edit is of the text that the cell had when it was opened, though another may have changed it since.
    onEdit({ data, column, newValue }) {
      this.send([[data, column.colId, newValue ?? "", this.context.opened.get(`${data.id} ${column.colId}`)]]);
    },
    onFocus({ rowIndex, column }) {
      const index = this.columns.findIndex((item) => item.name === column?.colId);
      if (rowIndex === null) return;
      const hadRange = this.corner !== this.focus;
      this.focus = { row: rowIndex, column: Math.max(index, 0) };
      if (!this.isExtending || !this.corner) this.corner = this.focus;
      if (hadRange || this.isExtending) this.api.refreshCells();
      this.tellFocus();
    },
    tellFocus() {
      const row = this.focus && this.rowAt(this.focus.row);
      if (row) this.$emit("place", { id: row.id, column: this.columns[this.focus.column].name });
    },
    range() {
      const [a, b] = [this.corner, this.focus];
      const [top, bottom] = [Math.min(a.row, b.row), Math.max(a.row, b.row)];
      const names = this.columns.map((item) => item.name);
      const left = Math.min(a.column, b.column);
      return { top, bottom, names: names.slice(left, Math.max(a.column, b.column) + 1), onward: names.slice(left) };
    },
    isInRange(row, name) {
      if (this.corner === this.focus) return false;
      const { top, bottom, names } = this.range();
      return row >= top && row <= bottom && names.includes(name);
    },
    rowAt(index) {
      return this.api.getDisplayedRowAtIndex(index)?.data;
    },
    rowsBetween(top, bottom) {
      return Array.from({ length: bottom - top + 1 }, (_, step) => this.rowAt(top + step)).filter(Boolean);
    },
    isIdle() {
      return this.focus && !this.api.getEditingCells().length;
    },
    onKey(event) {
      this.isExtending = event.shiftKey && event.key.startsWith("Arrow");
      if (!this.isIdle() || !event.target.closest(".ag-cell")) return;
      const hasControl = event.ctrlKey || event.metaKey;
      const actions = hasControl
        ? { d: this.fillDown, Delete: this.removeRows, Backspace: this.removeRows }
        : { Delete: this.clear, Backspace: this.clear, Escape: () => this.$emit("leave") };
      if (!actions[event.key] || (this.isLocked && event.key !== "Escape")) return;
      event.preventDefault();
      event.stopPropagation();
      actions[event.key]();
    },
    isKeyTaken({ editing, event }) {
      if (editing && event.key === "Tab" && !event.defaultPrevented) {
        // As in a spreadsheet, the next cell is not opened.
        event.preventDefault();
        this.api.stopEditing();
        if (event.shiftKey) this.api.tabToPreviousCell();
        else this.api.tabToNextCell();
      }
      return event.defaultPrevented;
    },
    clear() {
      const { top, bottom, names } = this.range();
      this.send(this.rowsBetween(top, bottom).flatMap((row) => names.map((name) => [row, name, ""])));
    },
    fillDown() {
      if (!this.focus) return;
      const { top, bottom, names } = this.range();
      const [first, ...rest] = this.rowsBetween(top === bottom ? top - 1 : top, bottom);
      this.send(rest.flatMap((row) => names.map((name) => [row, name, first.cells[name] ?? ""])));
    },
    removeRows() {
      if (!this.focus) return;
      const { top, bottom } = this.range();
      this.corner = this.focus;
      this.$emit("remove", { ids: this.rowsBetween(top, bottom).flatMap((row) => (row.isNew ? [] : [row.id])) });
    },
    copy(event) {
      if (!this.isIdle()) return;
      const { top, bottom, names } = this.range();
      const lines = this.rowsBetween(top, bottom).map((row) => names.map((name) => formatCell(row.cells[name] ?? "")));
      event.clipboardData.setData("text/plain", lines.map((line) => line.join("\t")).join("\n"));
      event.preventDefault();
    },
    paste(event) {
      if (!this.isIdle() || this.isLocked) return;
      event.preventDefault();
      const { top, bottom, names, onward } = this.range();
      let lines = parseCells(event.clipboardData.getData("text/plain"));
      if (lines.length === 1 && lines[0].length === 1) lines = Array(bottom - top + 1).fill(names.map(() => lines[0][0]));
      if (lines.some((line) => line.slice(onward.length).some(Boolean))) return this.$emit("overflow");
      const rows = lines.map((_, step) => this.rowAt(top + step) ?? blankRow());
      this.send(lines.flatMap((line, step) => line.map((text, index) => [rows[step], onward[index], text])));
    },
    // Shows the edits at once. The server's answer then confirms or replaces them.
    send(edits) {
      const changes = new Map();
      for (const [row, name, text, was = row.cells[name] ?? ""] of edits) {
        if (text === was || !name) continue;
        if (!changes.has(row.id)) changes.set(row.id, { id: row.id, isNew: !this.byId.has(row.id), cells: {}, was: {} });
        changes.get(row.id).cells[name] = text;
        changes.get(row.id).was[name] = was;
      }
      for (const { id, isNew, cells } of changes.values()) {
        const old = this.byId.get(id) ?? blankRow();
        this.byId.set(id, { ...old, id, isNew: false, cells: { ...old.cells, ...cells } });
        if (isNew) this.order.push(id);
        if (id === this.blank.id) this.blank = blankRow();
      }
      if (!changes.size) return;
      this.$emit("edit", { changes: [...changes.values()] });
      this.draw();
    },
  },
};
