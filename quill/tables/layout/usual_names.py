"""The words by which columns of text are commonly named, in many languages."""

from quill.tables.name_meaning import is_plain, words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ANYWHERE = _words("""
    name names id code type title description category status number label address email comment
    comments nom nombre nome naam navn namn nimi nazwa název név nama codigo código codice kod kód
    numéro número numero nummer nr tipo typ название наименование имя код номер тип
""")
"""These make a name of any short phrase: `Nom du client`."""
_ENDINGS = ("name", "nummer", "bezeichnung", "naam", "navn", "namn", "名称", "名稱", "编号", "番号", "姓名")
_WHOLE = _words("""
    abbreviation album animal artist definition genre language meaning nationality
    occupation sentence song species synonym translation website english german french
    spanish deutsch englisch français español abteilung adresse anrede art artikel autor
    begriff bemerkung beruf beschreibung bundesland farbe firma frage antwort geschlecht
    gruppe hauptstadt kategorie kommentar kunde ort plz produkt sprache stadt standort
    straße strasse titel wert wohnort wort auteur capitale catégorie commentaire couleur
    département entreprise langue libellé métier mot pays prénom produit profession réponse
    région rue sexe société statut titre valeur ville apellido apellidos cargo categoría
    ciudad cliente correo departamento descripción dirección empresa estado idioma municipio
    país pais palabra pregunta producto provincia respuesta sexo título valor bairro
    categoria cidade descrição endereço município pergunta produto profissão resposta
    sobrenome autore azienda città cognome comune descrizione indirizzo nazione paese
    prodotto regione stato titolo adres afdeling beroep gemeente omschrijving plaats
    provincie stad woonplaats adress beskrivelse beskrivning kategori kommun kommune sted
    kaupunki kunta kuvaus maa osoite imię kategoria kraj miasto miejscowość nazwisko opis
    województwo adresa jméno město obec popis příjmení země cím megye ország település város
    descriere județ localitate nume oraș prenume țară drzava država grad ime prezime
    açıklama ad adı il ilçe isim meslek soyad soyadı şehir ülke alamat jenis keterangan kota
    negara provinsi tên họ tỉnh jina mji nchi όνομα επώνυμο πόλη χώρα περιγραφή κατηγορία
    διεύθυνση автор адрес город должность категория описание отдел отчество регион слово
    статус страна товар фамилия фио адреса країна місто назва опис прізвище ім'я град име
    الاسم اسم المدينة مدينة البلد الدولة العنوان الوصف النوع نام شهر کشور שם עיר מדינה כתובת
    תיאור סוג नाम शहर देश पता राज्य विवरण নাম শহর ชื่อ นามสกุล เมือง จังหวัด ประเทศ ที่อยู่
    名字 城市 国家 國家 省份 地址 地区 部门 部門 职位 性别 性別 类别
    类型 描述 备注 標題 标题 状态 产品 公司 问题 答案 名前 氏名 住所 都市 都道府県 国
    部署 種類 説明 備考 商品名 会社名 이름 성명 도시 국가 주소 지역 부서 성별 설명 구분
""")


def is_usual_name(cell: str) -> bool:
    if is_plain(cell) or (text := cell.lower()) in _WHOLE:
        return True
    parts = words(cell)
    named = text.endswith(_ENDINGS) or not _ANYWHERE.isdisjoint(parts) or _WHOLE.issuperset(parts)
    return named and 0 < len(parts) <= 4 and not any(map(str.isdigit, cell)) and "@" not in cell
